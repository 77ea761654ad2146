"""The attention-augmented U-Net of Kulyabin et al. (2024), with a centre heat map added."""

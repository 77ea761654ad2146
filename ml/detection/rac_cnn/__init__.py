"""The rod and cone CNN of Cunefare et al., Biomedical Optics Express 10(8), 3815 (2019)."""

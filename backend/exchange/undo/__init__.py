"""Taking a whole import back: what it changed is recorded, and can be put back."""

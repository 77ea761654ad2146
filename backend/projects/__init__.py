"""What a lead does to a whole project: its settings, team and subjects, and deleting."""

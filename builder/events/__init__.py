"""Tournaments: sign-up, list submission, the staff dashboard, the reveal and exports."""

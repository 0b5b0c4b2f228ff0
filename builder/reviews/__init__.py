"""The screen on which a person confirms or corrects how a list was parsed."""

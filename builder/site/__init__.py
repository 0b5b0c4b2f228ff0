"""The home page, the theme and the icons."""

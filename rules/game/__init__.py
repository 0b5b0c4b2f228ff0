"""Game play: Deployment, and the values that the game tracker needs."""

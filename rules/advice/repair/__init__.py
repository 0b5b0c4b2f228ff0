"""Search for the changes that make an illegal party legal."""

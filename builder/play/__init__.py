"""The pages before a game, and the offline game tracker."""

"""An event's Swiss rounds: pairings, Deployments, results and standings."""

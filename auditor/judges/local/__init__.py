"""Text classifiers as judges, on this computer. `api.Classifiers` is the way in."""

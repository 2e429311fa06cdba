"""AMD GPU assembly as data, and the facts about each target."""

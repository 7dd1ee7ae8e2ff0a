"""The face detector and the landmark follower: their data, networks and recipes."""

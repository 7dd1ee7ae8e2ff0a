"""Where frames come from (files, cameras, streams) and where results go."""

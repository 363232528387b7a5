"""The leaderboard and the viewer in a browser: one page, with its styles and scripts inside."""

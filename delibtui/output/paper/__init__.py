"""The folder for a paper: tables, figures, a methods paragraph, the moves and the study."""

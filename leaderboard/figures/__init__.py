"""Plotly figures, as plain dictionaries: importing Plotly would cost a worker time and memory.

Colours are the stylesheet's variables, which static/leaderboard/charts.js resolves for the
visitor's theme. A point's `customdata` is the page that a click on it opens. `narrow` and
`narrow_data` are what changes in the layout and the traces on a phone.
"""

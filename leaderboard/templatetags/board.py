from django import template

from leaderboard import formats

register = template.Library()
for name in ("percent", "span", "points", "dollars", "duration", "amount", "day", "p_value"):
    register.filter(name, getattr(formats, name))

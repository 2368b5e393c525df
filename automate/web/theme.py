from django.http import HttpRequest

THEME_ICONS = {"system": "monitor", "light": "sun", "dark": "moon"}


def chosen_theme(request: HttpRequest) -> str:
    theme = request.COOKIES.get("theme", "")
    return theme if theme in THEME_ICONS else "system"

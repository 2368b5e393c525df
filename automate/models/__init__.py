from automate.models.users import ApiToken, Role, User

__all__ = ["ApiToken", "Role", "User"]

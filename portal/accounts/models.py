from typing import Any, ClassVar

from django.contrib.auth.models import AbstractBaseUser, BaseUserManager, PermissionsMixin
from django.db import models
from django.utils import timezone


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        """A confirmed, approved account. Sign-ups on the site go through allauth instead."""
        from allauth.account.models import EmailAddress

        user = self.model(email=email.strip().lower(), **{"approved": True, **fields})
        user.set_password(password)
        user.full_clean(exclude=["name"])
        user.save()
        EmailAddress.objects.create(user=user, email=user.email, verified=True, primary=True)
        return user

    def admins(self) -> "models.QuerySet[User]":
        return self.filter(is_staff=True, is_active=True)

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_staff=True, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    email = models.EmailField(unique=True, help_text="Never shown in public.")
    name = models.CharField(
        "name or team", max_length=80, help_text="Shown beside the agents that you publish."
    )
    affiliation = models.CharField(max_length=120, blank=True)
    approved = models.BooleanField(
        default=False, help_text="May use GPUs, and read hints that are not public."
    )
    is_active = models.BooleanField("active", default=True)
    is_staff = models.BooleanField(
        "admin", default=False, help_text="Admins can see gold solutions and every log."
    )
    date_joined = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    class Meta:
        verbose_name = "account"

    def __str__(self) -> str:
        return self.email

    @property
    def public_name(self) -> str:
        return self.name or f"Account {self.pk}"


class ApiToken(models.Model):
    """Stands for its owner in the API. Only a digest is kept, so a copied database holds none."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=80, help_text="Where you will use it, such as “laptop”.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        ordering = ["-id"]
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name

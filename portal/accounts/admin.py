"""The admin's pages for accounts."""

from typing import Any

from allauth.account.admin import EmailAddress
from allauth.mfa.admin import Authenticator
from allauth.socialaccount.admin import SocialAccount, SocialApp, SocialToken
from django.contrib import admin, messages
from django.contrib.auth.admin import Group  # type: ignore[attr-defined]
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from portal.accounts import approval, deletion
from portal.accounts.models import User
from portal.staff import badges, review
from portal.staff.lists import ListAdmin, moment
from portal.submissions.models import Allowance

# These pages would show second-factor seeds and GitHub's secrets; the actions below stand in for
# them. Each model is imported from its admin module, so that it is registered by now.
admin.site.unregister([Authenticator, EmailAddress, SocialAccount, SocialApp, SocialToken, Group])


class AllowanceInline(admin.TabularInline[Allowance, User]):
    model = Allowance
    extra = 0
    verbose_name = "allowance"
    verbose_name_plural = "Allowances, each in place of a suite's own quota"


class WaitingFilter(admin.SimpleListFilter):
    title = parameter_name = "approval"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("waiting", "Awaits approval"), ("approved", "Approved")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "waiting":
            return queryset.filter(pk__in=review.awaiting_approval())
        return queryset.filter(approved=True) if self.value() == "approved" else queryset


@admin.register(User)
class UserAdmin(ListAdmin[User]):
    heading = "Accounts"
    change_form_template = "staff/account.html"
    delete_confirmation_template = "staff/account_deletion.html"
    list_display = ["email", "status", "name", "affiliation", "joined"]
    list_filter = [WaitingFilter, "is_staff", "is_active"]
    search_fields = ["email", "name", "affiliation"]
    search_help_text = "Email, name or affiliation"
    ordering = ["-date_joined"]
    readonly_fields = ["two_factor", "joined", "last_signed_in"]
    fieldsets = [
        (None, {"fields": ["name", "affiliation"]}),
        ("Access", {"fields": ["approved", "is_staff", "is_active"]}),
        ("Sign-in", {"fields": [*readonly_fields]}),
    ]
    inlines = [AllowanceInline]
    actions = ["approve", "confirm_email", "revoke_tokens", "turn_off_two_factor"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        confirmed = EmailAddress.objects.filter(user=OuterRef("pk"), verified=True)
        return super().get_queryset(request).annotate(confirmed=Exists(confirmed))

    def status(self, user: User) -> str:
        return badges.of_account(user)

    @admin.display(ordering="date_joined", description="Joined (UTC)")
    def joined(self, user: User) -> str:
        return moment(user.date_joined)

    @admin.display(description="Last signed in (UTC)")
    def last_signed_in(self, user: User) -> str:
        return moment(user.last_login) if user.last_login else "Never"

    @admin.display(description="Two-factor sign-in")
    def two_factor(self, user: User) -> str:
        return "On" if Authenticator.objects.filter(user=user).exists() else "Off"

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        # Admins can't demote themselves, so one always remains.
        own = ["is_staff", "is_active"] if obj == request.user else []
        return [*self.readonly_fields, *own]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # People sign up, or an operator runs `rexbench user add`.

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return obj != request.user and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if obj.approved:
            approval.approve(obj)
        obj.is_superuser = obj.is_staff  # There is one kind of admin.
        obj.save(update_fields=[*form.changed_data, "is_superuser"])

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django's own list would stop at the protected rows, which `delete_account` removes first.
        listed = [f"{user}, with all its agents, submissions, drafts and tokens" for user in objs]
        forbidden = {"your own account"} if request.user in objs else set()
        return listed, {"accounts": len(listed)}, forbidden, []

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        deletion.delete_account(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            deletion.delete_account(user)

    @admin.action(description="Approve, and tell them by email", permissions=["change"])
    def approve(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        self._report(request, [user for user in queryset if approval.approve(user)], "Approved")

    @admin.action(description="Confirm their email address for them", permissions=["change"])
    def confirm_email(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        pending = EmailAddress.objects.filter(verified=False, primary=True, user__in=queryset)
        changed = [address.user for address in pending if address.set_verified()]
        self._report(request, changed, "Confirmed the email address")

    @admin.action(description="Revoke their API tokens", permissions=["change"])
    def revoke_tokens(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        changed = [user for user in queryset if user.api_tokens.all().delete()[0]]
        self._report(request, changed, "Revoked API tokens")

    @admin.action(description="Turn off two-factor sign-in (lost device)", permissions=["change"])
    def turn_off_two_factor(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        changed = [user for user in queryset if Authenticator.objects.filter(user=user).delete()[0]]
        self._report(request, changed, "Turned off two-factor sign-in")

    def _report(self, request: HttpRequest, changed: list[User], what: str) -> None:
        for user in changed:
            self.log_change(request, user, f"{what}.")
        messages.success(request, f"{what}: {len(changed)} account{pluralize(len(changed))}.")

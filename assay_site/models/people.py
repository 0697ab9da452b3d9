"""People with an account, and the secrets that stand for one. Raters have no account."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone

from assay_site import tokens
from assay_site.models.log import LogEntry


class Role(models.IntegerChoices):
    """Each role may do all that the one before it may."""

    VIEWER = 10
    MAINTAINER = 20
    ADMIN = 30


class People(BaseUserManager["User"]):
    def alike(self, name: str) -> models.QuerySet["User"]:
        """Those who have this name in any letter case. SQLite could compare only ASCII so."""
        names = self.values_list("pk", "username")
        return self.filter(pk__in=[pk for pk, own in names if own.casefold() == name.casefold()])

    def named(self, name: str) -> "User | None":
        """Names stored by format 1 may differ in case alone. Each of those needs its own case."""
        alike = list(self.alike(name))
        exact = next((user for user in alike if user.username == name), None)
        return alike[0] if len(alike) == 1 else exact

    def get_by_natural_key(self, username: str | None) -> "User":
        if not (user := self.named(username or "")):
            raise User.DoesNotExist
        return user


class User(AbstractBaseUser):
    USERNAME_FIELD = "username"

    username = models.CharField(max_length=80, unique=True, validators=[UnicodeUsernameValidator()])
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.VIEWER)
    is_active = models.BooleanField(default=True)
    created = models.DateTimeField(default=timezone.now)
    #: Raised when the person is renamed, disabled or enabled. An earlier epoch's session is over.
    session_epoch = models.PositiveIntegerField(default=0, editable=False)

    objects = People()

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        """A new password ends the person's links. A new name or `is_active` ends sessions too."""
        row = User.objects.filter(pk=self.pk)
        before = row.select_for_update().first()
        super().save(*args, **kwargs)
        if before is None:
            return
        signs_out = (before.username, before.is_active) != (self.username, self.is_active)
        if signs_out or before.password != self.password:
            self.sign_in_links.all().delete()
        self.session_epoch = before.session_epoch + signs_out
        row.update(session_epoch=self.session_epoch)

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + str(self.session_epoch or "")

    @property
    def is_admin(self) -> bool:
        return self.role >= Role.ADMIN

    @property
    def can_maintain(self) -> bool:
        return self.role >= Role.MAINTAINER

    @property
    def has_password(self) -> bool:
        return bool(self.password) and self.has_usable_password()


class SignInLink(models.Model):
    LIFETIME = timedelta(days=3)

    user = models.ForeignKey(User, models.CASCADE, related_name="sign_in_links")
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"

    @classmethod
    def issue(cls, user: User) -> str:
        """The path of a new link, which works once. The person's older links end."""
        user.sign_in_links.all().delete()
        secret = tokens.new()
        expires = timezone.now() + cls.LIFETIME
        cls.objects.create(user=user, digest=tokens.digest(secret), expires=expires)
        return reverse("site:sign-in-link", args=[secret])

    @classmethod
    def find(cls, secret: str) -> "SignInLink | None":
        """The link, if it still works. Looking does not use it up."""
        links = cls.objects.filter(digest=tokens.digest(secret), expires__gt=timezone.now())
        link = links.filter(user__is_active=True).select_related("user").first()
        return link if link and not link.user.sign_in_links.filter(pk__gt=link.pk) else None

    def redeem(self) -> bool:
        """Use it up. False if another request just has."""
        return bool(self.user.sign_in_links.filter(pk__lte=self.pk).delete()[0])


class ApiToken(models.Model):
    name = models.CharField(max_length=80, unique=True)
    role = models.PositiveSmallIntegerField(choices=Role.choices[:2], default=Role.MAINTAINER)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)
    last_used = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"token {self.name}"

    @classmethod
    def issue(cls, name: str, role: int = Role.MAINTAINER) -> str:
        """The new token's secret, which is not stored."""
        secret = f"assay_{tokens.new()}"
        cls.objects.create(name=name, role=role, digest=tokens.digest(secret))
        return secret

    @classmethod
    def made_by(cls, name: str) -> list["ApiToken"]:
        """The tokens whose secret the person of this name was shown, by the audit log."""
        made = models.Q(action="made", subject__startswith="token ")
        makers: dict[str, str] = {}
        for entry in LogEntry.objects.filter(made | models.Q(action="renamed")).order_by("pk"):
            if entry.action == "made":
                makers[entry.subject] = entry.actor
            else:
                theirs = [token for token, maker in makers.items() if maker == entry.subject]
                makers |= dict.fromkeys(theirs, entry.detail.removeprefix("to "))
        return [token for token in cls.objects.order_by("name") if makers.get(str(token)) == name]

    def revoke(self, by: object) -> None:
        """End the token, and log that `by` did so."""
        with transaction.atomic():
            LogEntry.record(by, "revoked", self)
            self.delete()

    @classmethod
    def authenticate(cls, secret: str) -> "ApiToken | None":
        matching = cls.objects.filter(digest=tokens.digest(secret))
        return matching.first() if matching.update(last_used=timezone.now()) else None

"""Accounts from a provider, a flag for the disabled, and labels on tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("accounts", sa.Column("disabled", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("accounts", sa.Column("issuer", sa.String(), nullable=True))
    op.add_column("accounts", sa.Column("subject", sa.String(), nullable=True))
    op.add_column("accounts", sa.Column("vouched_at", sa.DateTime(), nullable=True))
    op.create_index("ix_accounts_issuer", "accounts", ["issuer", "subject"], unique=True)
    op.add_column("credentials", sa.Column("label", sa.String(), nullable=True))
    # Having no way in is not enough: so has a first admin who signed out before choosing a password.
    op.execute(
        """
        UPDATE accounts SET disabled = true
        WHERE password_hash IS NULL
          AND id NOT IN (SELECT account_id FROM credentials)
          AND 'Disabled ' || name IN (SELECT what FROM activity)
        """
    )

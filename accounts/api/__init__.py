"""What every API view shares, and the views of users, keys and the audit log."""

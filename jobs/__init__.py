"""Work as rows in the database: leases, fencing tokens and the reconciler."""

from django.dispatch import Signal

# Sent with `camera` and `outage`, inside the transaction in which the outage opens or ends.
fault_changed = Signal()

"""The Celery app: on Redis if there is one, otherwise on files in the data folder."""

import warnings
from importlib import import_module

from celery import Celery, signals
from celery.exceptions import SecurityWarning
from django.conf import settings

from jobs.models import Queue
from jobs.periodic import CHORES

RECONCILE_INTERVAL_S = 2

app = Celery("vibes", include=["jobs.tasks"], amqp="vibes_site.broker:Amqp")
app.set_default()
# As root, each worker would advise an option that `vibes` lacks, and scroll the first-start link away.
warnings.filterwarnings("ignore", "You're running the worker with superuser", SecurityWarning)
# Messages are acknowledged early and no result is kept: the jobs table already knows what is left to do.
app.conf.update(
    task_default_queue=Queue.SHORT.value,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    beat_scheduler="celery.beat:Scheduler",
    beat_max_loop_interval=RECONCILE_INTERVAL_S,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        # Without these, publishing to a Redis that has gone can block for ever.
        broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 2, "max_retries": 0},
        worker_prefetch_multiplier=1,
    )
else:
    app.conf.update(
        broker_url="filesystem://localhost",  # The host is unused, but Kombu warns without one.
        broker_transport="vibes_site.broker:Transport",
        broker_transport_options={
            "data_folder_in": str(settings.BROKER_DIR),
            "data_folder_out": str(settings.BROKER_DIR),
            "control_folder": str(settings.BROKER_DIR / "control"),
            # An explanation waits for two messages. Looking this often takes about 1% of a core.
            "polling_interval": 0.02,
        },
        # No limit: on a polled broker, Celery frees a prefetch slot only every two seconds.
        worker_prefetch_multiplier=0,
    )


def beat_schedule() -> dict[str, dict[str, object]]:
    """Call it once every app has registered its chores."""
    chores: dict[str, dict[str, object]] = {
        name: {"task": "jobs.chore", "args": [name], "schedule": chore.every_s, "options": {"expires": chore.every_s}}
        for name, chore in CHORES.items()
    }
    return {"reconcile": {"task": "jobs.reconcile", "schedule": RECONCILE_INTERVAL_S}, **chores}


@signals.worker_ready.connect
def warm_up(**kwargs: object) -> None:
    """So that the first alert is explained as quickly as later ones."""
    if Queue.SHORT in app.amqp.queues.consume_from:
        import_module("events.work.explain").warm_up()


@signals.setup_logging.connect
def keep_django_logging(**kwargs: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""

"""Every page of a hosted repository."""

from edge.web.hosted import (
    file_pages,
    history_pages,
    policy_pages,
    proposal_forms,
    queue_pages,
    record_pages,
    task_pages,
)

ROUTES = [
    *file_pages.ROUTES,
    *history_pages.ROUTES,
    *policy_pages.ROUTES,
    *proposal_forms.ROUTES,
    *queue_pages.ROUTES,
    *record_pages.ROUTES,
    *task_pages.ROUTES,
]

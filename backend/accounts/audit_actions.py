"""What the audit log calls each route. `~` stands for /api/projects/{project_id}."""

ACTIONS = {
    "POST /api/setup": "Made the first account",
    "POST /api/sign-in": "Signed in",
    "POST /api/me/password": "Changed their password",
    "POST /api/me/tokens": "Made an API token",
    "DELETE /api/me/tokens/{token_id}": "Revoked an API token",
    "POST /api/projects": "Created the project",
    "PATCH ~": "Changed the settings",
    "POST ~/delete": "Deleted the project",
    "POST /api/deleted-projects/{project_id}/restore": "Restored the project",
    "POST ~/members": "Added a member",
    "PUT ~/members/{user_id}": "Changed a role",
    "DELETE ~/members/{user_id}": "Removed a member",
    "POST ~/members/{user_id}/password": "Reset a password",
    "PATCH ~/subjects/{subject_id}": "Changed a subject",
    "POST ~/subjects/{subject_id}/erase": "Erased a subject for good",
    "POST ~/images/describe": "Changed images' details",
    "POST ~/images/delete": "Deleted images",
    "POST ~/deleted-images/restore": "Restored images",
    "POST ~/images/assign": "Assigned images",
    "POST ~/images/unassign": "Took images out of the queues",
    "POST ~/images/unskip": "Brought skipped images back",
    "POST ~/images/{image_id}/skip": "Skipped an image",
    "POST ~/images/{image_id}/settlement": "Settled a second grading",
    "POST ~/jobs/{job_id}/cancel": "Cancelled background work",
    "POST ~/jobs/{job_id}/retry": "Retried background work",
}

# Too frequent to be read, or changing nothing. A draft keeps its own list of edits and authors.
UNLOGGED = {
    "POST /api/sign-out",
    "POST ~/queue/next",
}

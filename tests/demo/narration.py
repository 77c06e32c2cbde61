"""Tells what happens, from the repository's own events."""

import time

import click


class Narrator:
    def __init__(self):
        self._began, self._titles = time.monotonic(), {}

    def heading(self, text):
        click.secho(f"\n{text}", bold=True)

    def say(self, who, what, colour=None):
        clock = click.style(f"{time.monotonic() - self._began:5.1f}s", dim=True)
        click.echo(f"{clock}  {who:<12}  {click.style(what, fg=colour)}")

    def event(self, event):
        payload = event["payload"]
        who, target, details = _name(payload["actor"]), payload["target"], payload["details"]
        title = self._titles.get(details.get("proposal") or details.get("task_id") or target)
        is_code = details.get("scope", "").startswith("shop/")
        match event["topic"]:
            case "task.create" | "proposal.create":
                self._titles[target] = f'"{details["title"]}"'
            case "run.start":
                self.say(details["agent"], f"starts on {title}")
            case "lease.acquire" if is_code:
                self.say(who, f"leases {details['scope']}")
            case "lease.expire" if is_code:
                holder = _name(details["holder"])
                self.say(
                    "server", f"ends {holder}'s lease on {details['scope']}: time is up", "yellow"
                )
            case "queue.enqueue":
                self.say(who, "proposes its change, signs it and joins the queue")
            case "stream.integrate":
                self.say(who, f"lands {title} as {details['new_head'][:8]}: tests pass", "green")
            case "integrate.denied":
                self.say(who, f"REFUSES {title}: tests fail", "red")


def _name(identity):
    return identity.partition(":")[2].partition("#")[0]

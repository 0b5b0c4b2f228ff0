"""Store a verdict as a JSON snapshot, so that it is unchanged when the catalogue is corrected.

A finding is stored as its code and values, and becomes a sentence only when it is shown.
"""

import json
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from builder.events.snapshot_upgrades import list_placeholders, upgrade_snapshot
from builder.lists.messages import deserialize_message, serialize_message
from builder.lists.presenters import (
    format_faction_label,
    get_faction_name,
    serialize_finding,
    serialize_verdict,
)
from rules import Catalogue, Finding, Party, Verdict, muster
from rules.prices import CostBreakdown, ModelPrice, UpgradePrice
from rules.rulebook import RULES, Severity

SNAPSHOT_VERSION = 2


@dataclass(frozen=True, slots=True)
class SnapshotFinding(Finding):
    """A finding with the severity that was stored, not the current one."""

    stored_severity: Severity = field(kw_only=True)
    # The whole message, if no template of the rule produces it. It is shown as it is.
    verbatim_message: str = field(kw_only=True)

    @property
    def severity(self) -> Severity:
        return self.stored_severity

    @property
    def message(self) -> str:
        # A class with `slots=True` cannot call `super()` without arguments.
        return self.verbatim_message or super(SnapshotFinding, self).message


@dataclass(frozen=True)
class VerdictSnapshot:
    verdict: dict[str, Any]  # The API's verdict, with findings as `_serialize_finding` gives them.
    costs: dict[str, Any]
    faction: str  # A faction id; empty in Guildsworn.
    faction_name: str  # "Guildsworn" in that format of play; empty if a faction is missing.

    @property
    def legal(self) -> bool:
        return bool(self.verdict["legal"])

    @property
    def status(self) -> str:
        return str(self.verdict["status"])

    @property
    def total(self) -> int:
        return int(self.verdict["points"]["total"])

    @property
    def faction_label(self) -> str:
        return format_faction_label(self.faction_name)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(map(_deserialize_finding, self.verdict["findings"]))

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def error_keys(self) -> set[Hashable]:
        """A key for each distinct error: the same violation by the same amount, on any model.

        Values are compared as the current template formats them, since those that are recovered
        from schema 1 can be split inside a name, such as "Bow and Arrow". Never store a key.
        """
        return {
            (
                error.code,
                error.variant,
                error.subject,
                error.format_template() if error.values else "",
            )
            for error in self.errors
        }

    @property
    def needs_leader(self) -> bool:
        return any(finding.code == "no-leader" for finding in self.findings)

    def as_api_verdict(self) -> dict[str, Any]:
        """Return the verdict in the schema of the API and of the JSON exports."""
        return self.verdict | {"findings": list(map(serialize_finding, self.findings))}

    def as_verdict(self, party: Party, catalogue: Catalogue) -> Verdict:
        """Rebuild the Verdict of `party`, the list that this snapshot was stored for.

        Prices, stats and findings are the stored ones. The rest of each model's card is mustered
        again from `catalogue`, and so reflects later corrections.
        """
        costs = _deserialize_costs(self.costs)
        mustered_models = tuple(
            replace(mustered_model, stats=stored_model["stats"])
            if mustered_model and stored_model["stats"]
            else mustered_model
            for mustered_model, stored_model in zip(
                muster(party, catalogue), self.verdict["models"], strict=True
            )
        )
        return Verdict(self.verdict["edition"], costs, mustered_models, self.findings)


def serialize_snapshot(party: Party, verdict: Verdict, catalogue: Catalogue) -> str:
    findings = list(map(_serialize_finding, verdict.findings))
    snapshot = {
        "version": SNAPSHOT_VERSION,
        "verdict": serialize_verdict(party, verdict) | {"findings": findings},
        "bill": _serialize_costs(verdict.points),
        "faction": party.faction or "" if party.play == "rivalry" else "",
        "side": get_faction_name(party, catalogue),
    }
    return json.dumps(snapshot, separators=(",", ":"))


def parse_snapshot(text: str) -> VerdictSnapshot:
    data = upgrade_snapshot(json.loads(text))
    return VerdictSnapshot(data["verdict"], data["bill"], data["faction"], data["side"])


def _serialize_finding(finding: Finding) -> dict[str, Any]:
    """Return `finding` as JSON data, with only the values that its message template uses."""
    template = RULES[finding.code].message_templates[finding.variant]
    return {
        "code": finding.code,
        "severity": finding.severity,
        "model": finding.model,
        "subject": finding.subject,
        "ruling": finding.ruling,
        "variant": finding.variant,
        "values": {
            name: serialize_message(finding.values[name]) for name in list_placeholders(template)
        },
        "dispute": finding.dispute,
    }


def _deserialize_finding(data: dict[str, Any]) -> Finding:
    return SnapshotFinding(
        code=data["code"],
        model=data["model"],
        subject=data["subject"],
        values={name: deserialize_message(value) for name, value in data["values"].items()},
        variant=data["variant"],
        ruling=data["ruling"],
        dispute=data["dispute"],
        stored_severity=data["severity"],
        verbatim_message=data.get("verbatim_message", ""),
    )


def _serialize_costs(costs: CostBreakdown) -> dict[str, Any]:
    """Return `costs` as JSON data. The keys are stored in the database and must not change."""
    return {
        "lines": [
            {
                "base": line.base,
                "mount": line.mount,
                "upgrades": _serialize_upgrade_prices(line.upgrades),
                "total": line.total,
            }
            for line in costs.lines
        ],
        "pool": _serialize_upgrade_prices(costs.pool),
        "models": costs.models,
        "upgrades": costs.upgrades,
        "size": costs.size,
    }


def _deserialize_costs(data: dict[str, Any]) -> CostBreakdown:
    return CostBreakdown(
        lines=tuple(
            ModelPrice(
                base=line["base"],
                mount=line["mount"],
                upgrades=_deserialize_upgrade_prices(line["upgrades"]),
                total=line["total"],
            )
            for line in data["lines"]
        ),
        pool=_deserialize_upgrade_prices(data["pool"]),
        models=data["models"],
        upgrades=data["upgrades"],
        size=data["size"],
    )


def _serialize_upgrade_prices(prices: tuple[UpgradePrice, ...]) -> list[dict[str, Any]]:
    return [
        {"upgrade": price.upgrade, "printed": price.printed, "paid": price.paid} for price in prices
    ]


def _deserialize_upgrade_prices(items: list[dict[str, Any]]) -> tuple[UpgradePrice, ...]:
    return tuple(
        UpgradePrice(upgrade=item["upgrade"], printed=item["printed"], paid=item["paid"])
        for item in items
    )

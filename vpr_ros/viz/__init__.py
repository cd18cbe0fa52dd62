"""Pictures for people: live panels, charts and pages."""

"""Agents at work on a repository: runs, tasks, leases, provenance, and jobs for runners."""

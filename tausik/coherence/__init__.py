"""What has stopped adding up in a repository."""

"""The Django apps. Nothing in here is a public interface."""

"""The pages that list, compare, upload, edit, publish, retire and delete editions."""

"""Record what each transaction writes, in a test with `django_db(transaction=True)`."""

from contextlib import contextmanager

from django.db import connection


@contextmanager
def count_rows_by_transaction():
    """Yield a list that gets the number of rows that each transaction writes."""
    row_counts = [0]

    def count_rows(execute, sql, params, many, context):
        if not connection.in_atomic_block:
            row_counts.append(0)
        elif not connection.run_on_commit:
            connection.on_commit(lambda: row_counts.append(0))
        result = execute(sql, params, many, context)
        if sql.startswith("INSERT"):
            row_counts[-1] += sql.count("), (") + 1
        elif sql.startswith(("UPDATE", "DELETE")):
            row_counts[-1] += context["cursor"].rowcount
        return result

    with connection.execute_wrapper(count_rows):
        yield row_counts

ALTER TABLE erasure_chores RENAME TO erasure_clean_ups;
ALTER TABLE erasure_clean_ups RENAME COLUMN chore TO step;

-- Narrows the current selection to the repos of the job.
CREATE TEMP TABLE in_both AS FROM selected INTERSECT FROM of_job;
CREATE OR REPLACE TEMP VIEW selected AS FROM in_both

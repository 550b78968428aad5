// A queue of jobs, and the threads that run them.
#pragma once

typedef void job_function(int argument);

void jobs_start(void);
void jobs_submit(job_function *run, int argument);
// Returns when every job submitted so far has run.
void jobs_wait(void);
void jobs_stop(void);

/* Notes the versions of the communication libraries that have been loaded, and adopts CUDA. */
#ifndef SHIM_PROCESS_SURVEY_H
#define SHIM_PROCESS_SURVEY_H

/* Called without the lock after a library has been loaded. Uses the loader. */
void mrt_survey_libraries(void);

#endif

millrace_add_job(trouble trouble.cc)
millrace_add_job(rounds rounds.cc)

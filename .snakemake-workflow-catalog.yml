usage:
  mandatory-flags:
    desc: Install the onebit package beside Snakemake first, since it plans the jobs.
    flags:
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true

#!/bin/bash
#SBATCH --account=research
#SBATCH --nodes=2 --gpus-per-node=8
#SBATCH --time=6:00:00

srun python train.py

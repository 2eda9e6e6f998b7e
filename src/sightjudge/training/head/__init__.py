"""`train --method head`: fits a judge's heads on its frozen models' answers."""

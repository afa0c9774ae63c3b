# SPDX-License-Identifier: GPL-2.0
"""For Sphinx. The kernel-doc extension comes from the kernel source that $srctree names."""

import os
import sys

kernel = os.environ["srctree"]
sys.path.append(f"{kernel}/Documentation/sphinx")

project = "sdepot"
extensions = ["kerneldoc"]
kerneldoc_bin = f"{kernel}/scripts/kernel-doc"
kerneldoc_srctree = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
primary_domain = "c"
highlight_language = "none"
c_id_attributes = ["noinline", "__percpu", "__rcu"]
html_show_copyright = False

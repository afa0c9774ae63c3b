/* SPDX-License-Identifier: GPL-2.0 */
/* Writing our modules' parameters in sysfs. */
#ifndef SYSTEM_PARAMETERS_H
#define SYSTEM_PARAMETERS_H

int try_parameter(const char *module, const char *name, const char *value);
void set_parameter(const char *module, const char *name, const char *value);

#endif /* SYSTEM_PARAMETERS_H */

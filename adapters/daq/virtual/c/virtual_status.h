/* The driver's status codes that the virtual device gives, and the text of the latest. */
#ifndef VIRTUAL_STATUS_H
#define VIRTUAL_STATUS_H

#include <stdarg.h>
#include <stdio.h>

#include "daqmx.h"

#define DAQ_ERROR_PAL_RESOURCE_RESERVED (-50103)
#define DAQ_ERROR_PAL_SOFTWARE_FAULT (-50150)
#define DAQ_ERROR_INVALID_ROUTING_SOURCE_TERMINAL_NAME_ROUTING (-89120)
#define DAQ_ERROR_DEVICE_REMOVED (-200045)
#define DAQ_ERROR_INVALID_ATTRIBUTE_VALUE (-200077)
#define DAQ_ERROR_INVALID_TASK (-200088)
#define DAQ_ERROR_COUNTER_INPUT_PAUSE_TRIGGER_AND_SAMPLE_CLOCK_INVALID (-200145)
#define DAQ_ERROR_PHYSICAL_CHAN_DOES_NOT_EXIST (-200170)
#define DAQ_ERROR_ATTR_NOT_SUPPORTED (-200197)
#define DAQ_ERROR_INVALID_DEVICE_ID (-200220)
#define DAQ_ERROR_READ_BUFFER_TOO_SMALL (-200229)
#define DAQ_ERROR_EXT_SAMP_CLK_SRC_NOT_SPECIFIED (-200303)
#define DAQ_ERROR_SAMP_RATE_TOO_HIGH (-200332)
#define DAQ_ERROR_ATTRIBUTE_NOT_SUPPORTED_IN_TASK_CONTEXT (-200452)
#define DAQ_ERROR_WRITE_NO_OUTPUT_CHANS_IN_TASK (-200459)
#define DAQ_ERROR_READ_NO_INPUT_CHANS_IN_TASK (-200460)
#define DAQ_ERROR_CAN_NOT_PERFORM_OP_WHEN_NO_CHANS_IN_TASK (-200478)
#define DAQ_ERROR_CAN_NOT_PERFORM_OP_WHILE_TASK_RUNNING (-200479)
#define DAQ_ERROR_CHAN_ALREADY_IN_TASK (-200489)
#define DAQ_ERROR_MULTI_CHAN_TYPES_IN_TASK (-200559)
#define DAQ_ERROR_INVALID_AO_DATA_WRITE (-200561)
#define DAQ_ERROR_ACTION_NOT_SUPPORTED_TASK_NOT_WATCHDOG (-200635)
#define DAQ_ERROR_WATCHDOG_TIMEOUT_OUT_OF_RANGE_AND_NOT_SPECIAL_VAL (-200668)
#define DAQ_ERROR_CANNOT_WRITE_WHEN_AUTO_START_FALSE_AND_TASK_NOT_RUNNING (-200846)
#define DAQ_ERROR_WATCHDOG_TIMER_NOT_SUPPORTED (-200662)
#define DAQ_ERROR_READ_NOT_COMPLETE_BEFORE_SAMP_CLK (-209800)
#define DAQ_ERROR_WRITE_NOT_COMPLETE_BEFORE_SAMP_CLK (-209801)
#define DAQ_ERROR_WAIT_FOR_NEXT_SAMP_CLK_DETECTED_MISSED_SAMP_CLK (-209802)
#define DAQ_ERROR_HWTSP_MULTI_SAMPLE_WRITE (-209815)
#define DAQ_ERROR_DEVICE_DOES_NOT_SUPPORT_HWTSP (-209857)
#define DAQ_ERROR_BUFFER_TOO_SMALL_FOR_STRING (-200228)
#define DAQ_ERROR_PAL_MEMORY_FULL (-50352)

static char last_error[1024];

__attribute__((format(printf, 2, 3))) static int32_t refuse(int32_t status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return status;
}

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int32_t status_ = (call);                                                                  \
        if (status_ < 0) return status_;                                                           \
    } while (0)

#endif

#pragma once
#include "common/chore.h"

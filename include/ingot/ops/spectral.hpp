// Fourier transforms of real signals, whole and in short frames.
#pragma once

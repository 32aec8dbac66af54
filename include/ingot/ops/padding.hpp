// Padding that is made of the elements of the axis itself.
#pragma once

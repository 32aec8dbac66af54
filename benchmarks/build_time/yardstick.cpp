// The unit of build time: a program that multiplies two Eigen matrices.
#include <Eigen/Dense>

int main() {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(64, 64), b = Eigen::MatrixXf::Random(64, 64);
  const Eigen::MatrixXf c = a * b;
  return c(0, 0) > 0 ? 0 : 1;
}
